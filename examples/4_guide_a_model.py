"""Guide a learned diffusion model with the paper's score. This needs PyTorch.

The model learns only what a smooth path looks like. It never sees an obstacle or a second robot.
"""

import numpy as np
import torch

from tfdp_ros.certify import find_faults
from tfdp_ros.methods.guidance import score
from tfdp_ros.model import Circle, Problem, Trajectory, Workspace

WAYPOINTS, PLANS, TICK = 32, 20, 0.5
torch.manual_seed(0)
torch.set_num_threads(1)  # tensors this small gain nothing from more

starts, goals = [[1, 1], [7, 1.5], [1, 4.5]], [[7, 7], [1, 6.5], [7, 3.5]]
workspace = Workspace((0, 0, 8, 8), obstacles=(Circle((4, 4), 0.8),))
problem = Problem.from_arrays(workspace, starts, goals, radius=0.3, max_speed=1.0)

# A sample is one coordinate of a path's distance from the straight line between its ends.
share = torch.linspace(0, 1, WAYPOINTS)
waves = torch.stack([torch.sin(torch.pi * order * share) / order**2 for order in (1, 2, 3)])
lines = torch.lerp(torch.tensor(starts)[:, None], torch.tensor(goals)[:, None], share[:, None])

model = torch.nn.Linear(WAYPOINTS, WAYPOINTS, bias=False)  # put your own denoiser here
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
for step in range(400):
    optimizer.param_groups[0]["lr"] = 0.02 * (1 - step / 400)
    clean = torch.randn(256, len(waves)) @ waves
    noisy = clean + 0.3 * torch.rand(256, 1) * torch.randn_like(clean)
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(noisy), clean).backward()
    optimizer.step()


@torch.no_grad()
def sample(guidance: float) -> torch.Tensor:
    """Plans [PLANS, robots, WAYPOINTS, 2]: add noise, denoise, guide, with ever less noise."""
    paths = lines + (torch.randn(PLANS, len(starts), 2, len(waves)) @ waves).mT / 2
    for sigma in np.geomspace(0.3, 0.01, 100).tolist():
        noisy = paths - lines + sigma * torch.randn_like(paths)
        paths = lines + model(noisy.mT).mT
        paths[..., [0, -1], :] = lines[:, [0, -1]]
        paths += guidance * score(problem, paths, sigma, padding=0.1, tick=TICK)
    return paths


def is_valid(paths: torch.Tensor) -> bool:
    """Guidance promises nothing, so the certificate judges."""
    times, headings = TICK * np.arange(WAYPOINTS), np.zeros(WAYPOINTS)
    trajectories = [
        Trajectory(robot.name, times, path.double().numpy(), headings)
        for robot, path in zip(problem.robots, paths, strict=True)
    ]
    return not find_faults(problem, trajectories)


for name, guidance in (("the model alone", 0.0), ("guided", 1.0)):
    print(f"{name}: {sum(map(is_valid, sample(guidance)))} of {PLANS} plans are valid")
