from hark.client.cli.main import main

main(prog_name="hark")
