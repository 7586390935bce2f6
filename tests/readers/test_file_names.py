import pytest

from placer.readers.values.file_names import read_file_name


@pytest.mark.parametrize(
    ("stem", "words", "time"),
    [
        ("2014-04-02 Lisbon 001", "Lisbon", "2014-04-02"),
        ("Lissabon_01", "Lissabon", None),
        ("Rom003", "Rom", None),
        ("Zu\u0308rich 2.4.2014 (2)", "Zürich", "2014-04-02"),
        ("1998-07 San Gimignano, Italy", "San Gimignano, Italy", "1998-07"),
        ("Lisbon 2014-04", "Lisbon", None),
        ("04-02-2014 NewYork", "NewYork", None),
        ("IMG_1234 Signal Hill-Edit", "Signal Hill", None),
        ("Frankfurt am Main 3", "Frankfurt am Main", None),
        ("京都_12", "京都", None),
        ("Scan_20200105 Rimini", "Rimini", None),
        ("Scandinavia 20200105", "Scandinavia", "2020-01-05"),
        ("IMG_20220121_101530_HDR", None, "2022-01-21T10:15:30"),
        ("20220121101530", None, "2022-01-21T10:15:30"),
        ("2022-01-21 10.15.30", None, "2022-01-21T10:15:30"),
        ("Photo 2022-01-21 at 10.15.30 PM", None, "2022-01-21"),
        ("20220121_998877", None, "2022-01-21"),
        ("PXL_20220121_101530123.NIGHT", None, "2022-01-21T10:15:30Z"),
        ("boat_20160304_o", "boat", None),
    ],
)
def test_words_and_dates(stem, words, time):
    assert read_file_name(stem)[:3] == (words, time, False)


@pytest.mark.parametrize(
    "stem",
    [
        *("IMG_2014", "DSC01234", "_MG_1234", "P1010001", "SAM_0042", "sam_0042", "GOPR0001"),
        *("dscn0001", "5D3_1234", "IMG_E1234", "DJI_0001-Pano", "image (3)", "Foto 12 - Kopie"),
        *("20221345", "3F2504E0-FACE-11D3-BEEF-0305E82C3301", "ab20140402cdef", "EaXbkQWsAEq"),
        "img20200105_10153012",
    ],
)
def test_a_machines_name_says_nothing(stem):
    assert read_file_name(stem)[:3] == (None, None, False)


@pytest.mark.parametrize(
    ("stem", "time"),
    [
        ("IMG-20220121-WA0004", "2022-01-21"),
        ("WhatsApp Image 2022-01-21 at 10.15.30", "2022-01-21"),
        ("WhatsApp Bild 2022-01-21 um 10.15.30_1a2b3c4d", "2022-01-21"),
        ("signal-2022-01-21-101530", "2022-01-21"),
        ("photo_2022-01-21_10-15-30", "2022-01-21"),
        ("received_1234567890123456", None),
        ("FB_IMG_1642760130000", None),
    ],
)
def test_received_pictures_have_only_a_day(stem, time):
    assert read_file_name(stem)[:3] == (None, time, True)
