"""Who takes part in `time`. A contestant's label is also the last part of its tasks' names."""

OURS = "cuda", "nvvm"
PEERS = "TileLang", "Triton", "eager", "torch.compile"
#: Of sm_90a. Whether each pays is for hardware to say, so Hopper's kernels are timed without it.
FEATURES = (
    *("wgmma", "tma", "tma-store", "specialize"),
    *("overlap", "ping-pong", "persistent", "multicast"),
)
#: The target that those are compared with.
BASELINE = "cuda"
VARIANTS = [f"{BASELINE} -disable={feature}" for feature in FEATURES]
