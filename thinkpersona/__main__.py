"""`python -m thinkpersona`, which is how `accelerate launch -m` starts it."""

from thinkpersona.app.cli import main

main()
