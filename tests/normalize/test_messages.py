import pytest

from samecrash.normalize.text import masked, simple_type


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("no entry for order 88213", "no entry for order 7"),
        ("trace 3f2b8c1e-77aa-4d10-9c52-0e1f6a7b8c9d", "trace c41d02f9-1b6e-4a33-8f07-52d9e3a1b744"),
        ("<Pool at 0x7f3c1a2b9d50>, job 9d1f77e2", "<Pool at 0x7fa80c41e310>, job 12345678"),
        ("job 02bc45aa", "job abcdefab"),
        ("Cart@1b6d3586 is closed", "Cart@fade is closed"),
        ("took 1.5s, 20ms late", "took 31s, 7ms late"),
        ("index -1", "index 4"),
        ("10.0.0.7:5432 refused", "192.0.2.1:6543 refused"),
        ("at 2026-10-05T10:00:01Z", "at 2027-01-02 03:04:05.678+01:00"),
        ("since Mon Oct 5 10:00:01 2026", "since Tue Nov 17 09:10:11 2026"),
        ("mail to ann@a.example bounced", "mail to bo.b+c@mail.b.example bounced"),
        ("cannot read /home/ann/store/site.pem", "cannot read C:\\Users\\bo\\site.pem"),
        ("GET https://a.example/orders/12?token=abc", "GET https://a.example/orders/9?token=xyz&p=2"),
        ("charge ch_3MtwBw2eZvKYlo2C failed", "charge ch_1Nq8xYLkdIwHu7ix failed"),
        ("two\n  lines", "two lines"),
    ],
)
def test_same_message(one, other):
    assert masked(one) == masked(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("reading 'id'", "reading 'name'"),
        ("HTTP 404", "HTTP 500"),
        ("502 Bad Gateway", "503 Bad Gateway"),
        ("exited with code 1", "exited with code 137"),
        ("[Errno 2] failed", "[Errno 13] failed"),
        ("ORA-00942", "ORA-01017"),
        ("error TS2345", "error TS2322"),
        ("HRESULT: 0x80070005", "HRESULT: 0x80004005"),
        ("expected int32", "expected int64"),
        ("no such column address1", "no such column address2"),
        ("cannot read /srv/app/site.pem", "cannot read /srv/app/rates.csv"),
        ("GET /api/orders/12 failed", "GET /api/users/12 failed"),
        ("GET /app/orders/12 failed", "GET /app/users/12 failed"),
        ("поле имя", "поле цена"),
    ],
)
def test_different_message(one, other):
    assert masked(one) != masked(other)


@pytest.mark.parametrize(
    ("printed", "simple"),
    [
        ("a.Calendar$SlotTaken", "Calendar$SlotTaken"),
        ("shop.pay.<locals>.Declined", "Declined"),
        ("Acme\\Shop\\OrderFailed", "OrderFailed"),
        ("Library::Loan::Overdue", "Overdue"),
        ("TypeError [ERR_INVALID_URL]", "TypeError"),
        ("System.ServiceModel.FaultException`1[A.B]", "FaultException"),
    ],
)
def test_type(printed, simple):
    assert simple_type(printed) == simple
