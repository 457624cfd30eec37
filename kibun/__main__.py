from kibun.cli import main

main()
