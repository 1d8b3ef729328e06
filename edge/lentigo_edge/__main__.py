from lentigo_edge.cli import main

main()
