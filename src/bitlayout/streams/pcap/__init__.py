"""How the built-in stream `pcap` reads every file that tcpdump and Wireshark write.

Its declaration says one form: a little-endian pcap file of Ethernet frames. In the others, what a
packet means depends on earlier blocks, and its headers move. So ordinary streams frame the file,
the headers are then found for a whole batch at once, and the declared layouts read them there.
"""
