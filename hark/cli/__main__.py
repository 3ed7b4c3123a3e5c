from hark.cli.main import main

main(prog_name="hark")
