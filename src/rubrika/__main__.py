from rubrika.cli.main import main

main()
