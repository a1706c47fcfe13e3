package dev.weft.contracts.tunnel;

import java.util.List;

/**
 * What admission asks of a host once it has allowed a tunnel.
 *
 * @param declared all of the job's ports
 */
public record HostTunnelRequest(int port, List<Integer> declared) {}
