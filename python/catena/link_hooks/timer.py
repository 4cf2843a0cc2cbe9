"""The time that links take."""

from __future__ import annotations

from catena._hook_reports import Stopwatch
from catena.link_hook import LinkCall, LinkHook


class TimerHook(Stopwatch, LinkHook):
    """Times each `forward`, under the name of the link's class. It waits for the link's GPU."""

    _heading = "LinkName"

    def forward_preprocess(self, args: LinkCall) -> None:
        self._start(args.link.device)

    def forward_postprocess(self, args: LinkCall) -> None:
        self._stop(type(args.link).__name__, args.link.device)

    def _forward_failed(self, args: LinkCall) -> None:
        self._starts.pop()
