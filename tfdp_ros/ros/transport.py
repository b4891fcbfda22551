"""Give Fast DDS the room to send a whole fleet's Paths at once.

Its default shared-memory segment is 512 KiB. A larger burst overruns it, and the lost Paths are
only sent again seconds later. Other middlewares ignore all this.
"""

import shutil
from collections.abc import MutableMapping
from importlib.metadata import version
from pathlib import Path

from ament_index_python.packages import get_package_share_path

SHARED_MEMORY = Path("/dev/shm")
ROOM_NEEDED = 128 * 2**20  # twice the segment of the profiles; Docker gives 64 MiB by default
USER_VARIABLES = (
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
)
LOCALHOST_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1"}
USER_FILES = ("DEFAULT_FASTDDS_PROFILES.xml", "DEFAULT_FASTRTPS_PROFILES.xml")


def widen_shared_memory(environment: MutableMapping[str, str]) -> None:
    """Name our profile in `environment`, unless the user has one or memory is short."""
    if any(map(environment.get, USER_VARIABLES)) or any(Path(name).exists() for name in USER_FILES):
        return
    if not SHARED_MEMORY.is_dir() or shutil.disk_usage(SHARED_MEMORY).free < ROOM_NEEDED:
        return
    # A UDP transport of ours would undo the limits that ROS puts on its own.
    local = any(environment.get(variable) == value for variable, value in LOCALHOST_ONLY.items())
    name = "localhost" if local else "network"
    profile = get_package_share_path("tfdp_ros") / "config" / f"fastdds_{name}.xml"
    environment[profile_variable()] = str(profile)


def profile_variable() -> str:
    """Kilted (rclpy 9) renamed it, and warns about the old name."""
    library = "FASTDDS" if int(version("rclpy").split(".")[0]) >= 9 else "FASTRTPS"
    return f"{library}_DEFAULT_PROFILES_FILE"
