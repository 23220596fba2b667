from mcdist_cli.main import main

main()
