"""Errors for malformed input. A well-formed problem with no plan gets a `Status` instead."""


class TfdpError(ValueError):
    """The base of every error that this package raises on purpose."""


class InvalidInput(TfdpError):
    """A value, file or message is malformed."""


class Unsupported(TfdpError):
    """The request names a feature that this version does not have."""


class DeviceUnavailable(TfdpError):
    """The requested device cannot be used on this machine."""
