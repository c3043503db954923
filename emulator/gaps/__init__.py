"""Each module or package here closes one gap of the emulator. Its `install()` is called before the emulator serves."""
