from lentigo_cloud.cli import main

main()
