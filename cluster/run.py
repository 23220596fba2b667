"""Any mcdist command on the whole cluster, for Ray's launcher:

    ray submit cluster/machines.yaml cluster/run.py -- predict blackjack --policy stick:20

`ray submit` copies this file alone, and hands the arguments to a shell unquoted. For a model in a
file, an argument with spaces, or to get the run back, use `mcdist submit`.
"""

import os

from mcdist_cli.main import main

os.environ.setdefault("MCDIST_ADDRESS", "auto")
main()
