"""The languages that submissions may be in. Nothing outside this package names one."""
