"""Trade between firms: an offer becomes a deal, a deal a shipment, and a shipment an invoice."""
