"""Is this output right, and is this test legal?"""
