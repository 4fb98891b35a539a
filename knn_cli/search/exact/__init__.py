"""What float64 alone cannot settle: decimal units, large integers and ties."""
