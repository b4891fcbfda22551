# An executor's answer to a PlannerState. The next plan has to begin where these end.

uint64 request
Stretch[] stretches
