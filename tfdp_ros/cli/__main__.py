import sys

from tfdp_ros.cli import main

sys.exit(main())
