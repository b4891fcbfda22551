# The planner's heartbeat. An executor releases paths only while this comes, with no request open,
# and with the id of the plan that it has.

string frame_id  # empty until there is a map
uint64 plan_id   # of the last FleetPlan; 0 before the first
uint64 request   # not 0 while a plan is being made: release no more, and answer with Stretches
string[] halt    # robots whose released stretch is blocked on a new map
