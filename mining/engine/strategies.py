"""The mining strategies by name."""

from collections.abc import Callable

from crowdsite.engine.asking import Chooser
from mining.engine.agenda import Agenda
from mining.engine.choosing import OpenOrClosed
from mining.engine.design import Design
from mining.engine.findings import Miner
from mining.engine.paper.miner import CrowdMiner, Greedy, Random
from mining.engine.pooled.miner import Pooled
from mining.engine.rules import Rule

_MINERS: dict[str, Callable[[Design], Miner]] = {
    "pooled": Pooled,
    "crowdminer": CrowdMiner,
    "greedy": Greedy,
    "random": Random,
}
STRATEGIES = tuple(_MINERS)
DEFAULT_STRATEGY = "pooled"


def miner(design: Design) -> Agenda:
    return Agenda(design, _MINERS[design.strategy](design))


def chooser(design: Design) -> Chooser[Rule]:
    return OpenOrClosed(design.open_share, design.open_decay)
