from tests.support.commands import Commands


def test_tenants_are_managed_beside_those_that_the_file_declares(tmp_path):
    with Commands(tmp_path, {"tenants": {"acme": {}}}) as gateway:
        gateway.cli("tenant", "create", "lab", "--monthly-budget", "40", "--model", "fast")
        lab = gateway.cli("tenant", "set", "lab", "--spend-guard", "alert")
        assert (lab["monthly_budget"], lab["models"], lab["spend_guard"]) == ("40", ["fast"], "alert")

        declared = gateway.run("tenant", "set", "acme", "--monthly-budget", "1")
        assert declared.returncode == 1 and "the config file declares 'acme'" in declared.stderr

        rows = [line.split()[:5] for line in gateway.run("tenant", "list").stdout.splitlines()[1:]]
        assert rows == [["acme", "active", "config", "500", "25"], ["lab", "active", "database", "40", "2"]]
