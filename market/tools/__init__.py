"""What a firm can do. A tool is declared once, and every schema and page derives from that."""
