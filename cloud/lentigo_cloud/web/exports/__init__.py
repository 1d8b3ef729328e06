"""Files that leave Lentigo: referrals, DICOM, spreadsheets and archives."""
