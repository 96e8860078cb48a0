"""DURFEX (Sabor, Hamou-Lhadj and Larsson, QRS 2017): its method, protocol, tables and figures."""
