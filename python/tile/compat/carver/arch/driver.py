"""The GPU's sizes, under TileLang's names."""

from tile.compat.utils.device import describe_gpu


def get_device_name(device_id: int = 0) -> str:
    return describe_gpu(device_id).name


def get_num_sms(device_id: int = 0) -> int:
    """The number of multiprocessors."""
    return describe_gpu(device_id).multi_processor_count


def get_shared_memory_per_block(device_id: int = 0, format: str = "bytes") -> int:
    """The shared memory that a block gets without asking for more, in "bytes", "kb" or "mb"."""
    return (
        describe_gpu(device_id).shared_memory_per_block >> {"bytes": 0, "kb": 10, "mb": 20}[format]
    )
