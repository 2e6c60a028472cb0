"""Injects seeded faults into a whole set-up while paid studies and finetunes run on it.

After each fault it checks that no acknowledged answer is lost or doubled, no item has passed its
quota, no payment has been repeated, every cap holds and no job is stuck. It exits with 1 if not.
The annotators are simulated, and the marketplaces are the practice ones. Filling a disk mounts a
small one, so it must run as root.
"""

import os
import signal
import sys
from contextlib import ExitStack

from harness import arguments, show
from stack import MissingProgram, stack
from survival.rig import Rig

from config.startup import load_django


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--faults", type=int, help="default: 200, or one of each kind if quick")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if os.geteuid() != 0:
        sys.exit("This must run as root, to mount the small disks that it fills.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that nothing is left running
    with ExitStack() as ending:
        try:
            rig = Rig(ending)
            lab = ending.enter_context(stack(adjust=rig.fit))
        except MissingProgram as missing:
            sys.exit(str(missing))
        os.environ.update(lab.desk.environment())  # to look at the same database
        load_django()
        from survival.trial import run_trial  # deferred: it needs Django

        figures = run_trial(
            lab, rig, faults=given.faults or (0 if given.quick else 200), seed=given.seed
        )
    show(figures, as_json=given.json)
    sys.exit(bool(figures["Broken promises"]["count"]))


if __name__ == "__main__":
    main()
