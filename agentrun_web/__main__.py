from agentrun_web.cli.main import main

main()
