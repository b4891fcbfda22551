# pytest plugins that ROS 2 registers (launch_testing) do not load on current pytest.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD = 1

SCENARIO ?= room
export SCENARIO

.PHONY: help setup demo lint test clean

help:
	@echo "make demo    plan a scenario through the real node and write out/demo.gif (SCENARIO=room)"
	@echo "make test    lint, types and every test"
	@echo "make lint    lint and types alone"
	@echo "make setup   only the set-up, which the targets above do for themselves"
	@echo "make clean   remove the set-up and everything built"

setup:
	@scripts/setup

demo: setup
	@scripts/env python -m tfdp_ros.ros.demo --output out/demo.gif -- "$$SCENARIO"

lint: setup
	scripts/env ruff check .
	scripts/env ruff format --check .
	scripts/env mypy

test: lint
	scripts/env python -m pytest

clean:
	rm -rf .venv build install log out *.egg-info .hypothesis .mypy_cache .pytest_cache .ruff_cache
