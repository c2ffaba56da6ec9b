class Prepared(str):
    """A statement whose best plan is the same for any parameters. Only these are prepared on PostgreSQL.

    A prepared list query would settle on one plan for every filter, and then read a whole table for a rare value.
    """
