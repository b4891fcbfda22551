"""Fleet planning with TFDP. rosidl replaces this file in a colcon install, so it holds no API."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
