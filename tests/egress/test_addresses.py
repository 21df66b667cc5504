"""These only ask the guard. Nothing is resolved or dialled."""

from ipaddress import IPv4Address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallygate.core.errors import Refusal
from tallygate.egress import ANYWHERE, PUBLIC, Denied, Reach

NOT_PUBLIC = [
    *("127.0.0.1", "10.1.2.3", "172.31.0.1", "192.168.0.1", "100.64.0.1", "0.0.0.0", "0", "198.18.0.1"),
    *("169.254.169.254", "168.63.129.16", "192.0.0.192", "224.0.0.1", "239.1.1.1", "255.255.255.255"),
    *(
        "2130706433",
        "0x7f000001",
        "0177.0.0.1",
        "0x7F.1",
        "127.1",
        "127.0.0.1.",
        "127.0.0.1..",
        "１２７.0.0.1",
    ),
    *("localhost", "LOCALHOST.", "app.localhost", "[::1]", "[::]", "[fe80::1%25eth0]", "[fd00:ec2::254]"),
    *("[ff0e::1]", "[fec0::1]", "[::127.0.0.1]", "[::ffff:127.0.0.1]", "[::ffff:0:a00:1]", "[2001::1]"),
    *("[64:ff9b::a9fe:a9fe]", "[64:ff9b:1::808:808]", "[2002:a00:1::1]"),
]


def within(*networks):
    return Reach(networks=tuple(map(ip_network, networks)))


@pytest.mark.parametrize("host", NOT_PUBLIC)
def test_a_url_that_is_not_public_is_refused_by_naming_the_setting(host):
    with pytest.raises(Denied, match="allow_networks"):
        PUBLIC.check_url(f"http://{host}:8080/mcp")
    ANYWHERE.check_url(f"http://{host}:8080/mcp")


@pytest.mark.parametrize("host", ["93.184.216.34", "172.32.0.1", "2606:4700::1", "64:ff9b::5db8:d822"])
def test_public_addresses_are_allowed(host):
    assert PUBLIC.allows(host)


@given(st.ip_addresses(v=4) | st.ip_addresses(network="10.0.0.0/8") | st.ip_addresses(network="127.0.0.0/8"))
def test_every_spelling_gets_the_same_answer(address: IPv4Address):
    number, parts = int(address), address.packed
    spellings = [str(number), hex(number), ".".join(f"0{part:o}" for part in parts), f"{address}."]
    spellings += [f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{parts[:2].hex()}:{parts[2:].hex()}::1"]
    assert {PUBLIC.allows(host) for host in spellings} == {PUBLIC.allows(str(address))}


def test_an_allowed_network_opens_nothing_else():
    reach = within("10.1.0.0/16")
    assert reach.allows("10.1.2.3") and reach.allows("::ffff:10.1.2.3")
    assert not reach.allows("10.2.0.1") and not reach.allows("127.0.0.1")


@pytest.mark.parametrize("address", ["169.254.169.254", "100.100.100.200", "fd00:ec2::254"])
def test_a_metadata_address_is_allowed_only_by_itself(address):
    assert not within("0.0.0.0/0", "::/0").allows(address)
    assert within(address).allows(address)


@pytest.mark.parametrize("url", ["file:///etc/hosts", "http://", "http://[::1", "http://a@example.test/"])
def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(Refusal, match="not a web address"):
        PUBLIC.check_url(url)
