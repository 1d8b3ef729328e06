from lentigo_lab.cli import main

main()
