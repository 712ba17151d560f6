from lab.guest import guest  # noqa: F401
