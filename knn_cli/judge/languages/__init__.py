"""The languages that submissions may be in. Elsewhere only another judge's own rules name one."""
