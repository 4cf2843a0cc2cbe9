"""Hooks for function calls."""

from catena.function_hooks.cuda_profile import CUDAProfileHook
from catena.function_hooks.cupy_memory_profile import CupyMemoryProfileHook
from catena.function_hooks.debug_print import PrintHook
from catena.function_hooks.timer import TimerHook
