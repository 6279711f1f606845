from bitlayout.cli import main

main()
