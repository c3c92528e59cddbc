"""The Leeds TOR(MAM): finding its details at enrolment, and scoring them on later films."""
