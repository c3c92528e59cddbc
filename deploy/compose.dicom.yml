# Opens the DICOM listener on one address of this host:
# docker compose -f docker-compose.yml -f deploy/compose.dicom.yml --profile dicom up --detach
services:
  dicom:
    networks: [backend, outside]
    ports: ["${MAMMETRY_DICOM_ADDRESS:?set it in .env to the address that the units send to}:11112:11112"]
