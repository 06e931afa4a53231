from oggbn.cli import main

raise SystemExit(main())
