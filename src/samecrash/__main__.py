from samecrash.cli import main

main()
