#!/usr/bin/env python
from reviewhub.cli import main

if __name__ == "__main__":
    main()
