from notgreen.cli import main

main()
