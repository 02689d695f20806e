"""Setting up the machine for training, and naming it."""

import ctypes
import os
import platform

import torch
from accelerate import Accelerator

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # From glibc's malloc.h.


def start_accelerator() -> Accelerator:
    if not torch.cuda.is_available():
        # Accelerate joins CPU processes only when told to use the CPU.
        launched = int(os.environ.get("WORLD_SIZE", "1")) > 1
        return Accelerator(cpu=launched)
    default = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return Accelerator(mixed_precision=os.environ.get("ACCELERATE_MIXED_PRECISION", default))


def keep_freed_memory() -> None:
    """Or glibc returns large tensors to the kernel, and every step faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def describe_hardware(accelerator: Accelerator) -> str:
    if accelerator.device.type == "cuda":
        device = torch.cuda.get_device_name(accelerator.device)
    elif accelerator.device.type == "cpu":
        kind = torch.backends.cpu.get_cpu_capability()
        threads = torch.get_num_threads()
        device = f"{platform.machine()} CPU ({kind}), {threads} thread{'s' * (threads > 1)}"
    else:
        device = accelerator.device.type
    if accelerator.mixed_precision != "no":
        device += f", {accelerator.mixed_precision}"
    processes = accelerator.num_processes
    return device if processes == 1 else f"{processes} × {device}"
