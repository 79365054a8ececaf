"""Rank 0 takes each result as it arrives, while other ranks are still busy: mpirun -np 4 python gather_as_completed.py.

Here the last rank finishes first, and each other rank is "busy" until rank 0 has the result of the one after it. So a
gather that waited for everyone would never end.
"""

from mpi4py import MPI

import barge

world = MPI.COMM_WORLD
ranks = barge.Ranks(world)

if 0 < ranks.rank < ranks.size - 1:
    world.recv(source=0)

arrivals = ranks.gather_as_completed({"square": ranks.rank**2})
for rank, result in arrivals:  # only the root gets any
    print(f"rank {rank} gave {result}; {len(arrivals.pending)} pending")
    if rank > 1:
        world.send("go on", dest=rank - 1)
