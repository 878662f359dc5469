from data_server import server as server
