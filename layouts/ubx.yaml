format: 1
layouts:
  ubx_header:
    description: Starts each UBX frame. Follows u-blox's interface descriptions.
    fields:
      sync: {width: 16, type: bytes, const: b5 62}
      class: {width: 8, display: hex}
      id: {width: 8, display: hex}
      length:
        width: 16
        max: 8192
        unit: bytes
        description: Size of the payload; an RXM-RAWX with 255 measurements takes 8176

  ubx_footer:
    description: Ends each UBX frame. Follows u-blox's interface descriptions.
    fields:
      ck: {width: 16, display: hex, description: CK_A in the low byte and CK_B in the high}

  nav_pvt:
    description: UBX-NAV-PVT, position, velocity and time. Follows protocol versions 15 and later.
    fields:
      iTOW: &time_of_week {width: 32, unit: ms, description: GPS time of week}
      year: {width: 16, description: UTC}
      month: {width: 8}
      day: {width: 8}
      hour: {width: 8}
      min: {width: 8}
      sec: {width: 8}
      validDate: {type: bool}
      validTime: {type: bool}
      fullyResolved: {type: bool, description: The seconds are certain}
      validMag: {type: bool, description: magDec is valid}
      validReserved: {width: 4}
      tAcc: {width: 32, unit: ns, description: Accuracy of the time}
      nano: {width: 32, type: int, unit: ns, description: To add to sec}
      fixType:
        width: 8
        enum: {NO_FIX: 0, DEAD_RECKONING: 1, FIX_2D: 2, FIX_3D: 3, GNSS_AND_DEAD_RECKONING: 4, TIME_ONLY: 5}
      gnssFixOK: {type: bool, description: The fix is within the accuracy masks}
      diffSoln: {type: bool, description: Differential corrections were applied}
      psmState: {width: 3, description: State of the power save mode}
      headVehValid: {type: bool}
      carrSoln: {width: 2, enum: {NONE: 0, FLOAT: 1, FIXED: 2}, description: Carrier phase ambiguities}
      flags2Reserved: {width: 5}
      confirmedAvai: {type: bool, description: The next two are reported}
      confirmedDate: {type: bool}
      confirmedTime: {type: bool}
      numSV: {width: 8, description: Satellites in the solution}
      lon: {width: 32, type: int, scale: 1e-7, unit: deg}
      lat: {width: 32, type: int, scale: 1e-7, unit: deg}
      height: {width: 32, type: int, unit: mm, description: Above the ellipsoid}
      hMSL: {width: 32, type: int, unit: mm, description: Above mean sea level}
      hAcc: {width: 32, unit: mm, description: Horizontal accuracy}
      vAcc: {width: 32, unit: mm, description: Vertical accuracy}
      velN: {width: 32, type: int, unit: mm/s}
      velE: {width: 32, type: int, unit: mm/s}
      velD: {width: 32, type: int, unit: mm/s}
      gSpeed: {width: 32, type: int, unit: mm/s, description: Speed over the ground}
      headMot: {width: 32, type: int, scale: 1e-5, unit: deg, description: Heading of the motion}
      sAcc: {width: 32, unit: mm/s, description: Accuracy of the speed}
      headAcc: {width: 32, scale: 1e-5, unit: deg, description: Accuracy of both headings}
      pDOP: {width: 16, scale: 0.01, description: Dilution of the position's precision}
      invalidLlh: {type: bool, description: "lon, lat, height and hMSL are not valid"}
      lastCorrectionAge: {width: 4, description: A class of ages; 0 if unknown}
      flags3Reserved: {width: 8}
      authTime: {type: bool, description: The time was checked against a trusted source}
      nmaFixStatus: {type: bool, description: The fix was checked with authenticated messages}
      flags3Reserved2: {width: 1}
      reserved0: {width: 32}
      headVeh: {width: 32, type: int, scale: 1e-5, unit: deg, description: Heading of the vehicle}
      magDec: {width: 16, type: int, scale: 0.01, unit: deg, description: Magnetic declination}
      magAcc: {width: 16, scale: 0.01, unit: deg, description: Accuracy of magDec}

  nav_sat:
    description: UBX-NAV-SAT, before its satellites. Follows protocol versions 15 and later.
    fields:
      iTOW: *time_of_week
      version: {width: 8, default: 1}
      numSvs: {width: 8, description: Satellites that follow}
      reserved0: {width: 16}

  nav_sat_satellite:
    description: One satellite of UBX-NAV-SAT. Follows protocol versions 15 and later.
    fields:
      gnssId: &constellation
        width: 8
        enum: {GPS: 0, SBAS: 1, GALILEO: 2, BEIDOU: 3, IMES: 4, QZSS: 5, GLONASS: 6, NAVIC: 7}
      svId: {width: 8}
      cno: {width: 8, unit: dBHz, description: Carrier to noise ratio}
      elev: {width: 8, type: int, unit: deg, description: Unknown if it is past 90 either way}
      azim: {width: 16, type: int, unit: deg}
      prRes: {width: 16, type: int, scale: 0.1, unit: m, description: Residual of the pseudorange}
      qualityInd: {width: 3, description: "0 for no signal, up to 5 and more for a carrier lock"}
      svUsed: {type: bool, description: It is in the solution}
      health: {width: 2, enum: {UNKNOWN: 0, HEALTHY: 1, UNHEALTHY: 2}}
      diffCorr: {type: bool, description: Differential corrections are at hand}
      smoothed: {type: bool, description: The pseudorange is smoothed by the carrier}
      orbitSource: {width: 3, description: "0 for none, 1 for an ephemeris, 2 for an almanac"}
      ephAvail: {type: bool}
      almAvail: {type: bool}
      anoAvail: {type: bool}
      aopAvail: {type: bool}
      flagsReserved: {width: 1}
      sbasCorrUsed: {type: bool}
      rtcmCorrUsed: {type: bool}
      slasCorrUsed: {type: bool}
      spartnCorrUsed: {type: bool}
      prCorrUsed: {type: bool}
      crCorrUsed: {type: bool}
      doCorrUsed: {type: bool}
      clasCorrUsed: {type: bool}
      lppCorrUsed: {type: bool}
      hasCorrUsed: {type: bool}
      flagsReserved2: {width: 6}

  rxm_rawx:
    description: UBX-RXM-RAWX, before its measurements. Follows protocol versions 17 and later.
    fields:
      rcvTow: {type: float64, unit: s, description: Time of week by the receiver's clock}
      week: {width: 16, description: GPS week by the receiver's clock}
      leapS: {width: 8, type: int, unit: s, description: GPS time less UTC}
      numMeas: {width: 8, description: Measurements that follow}
      leapSec: {type: bool, description: leapS is known}
      clkReset: {type: bool, description: The clock was stepped}
      recStatReserved: {width: 6}
      version: {width: 8, default: 1}
      reserved0: {width: 16}

  rxm_rawx_measurement:
    description: One signal of UBX-RXM-RAWX. Follows protocol versions 17 and later.
    fields:
      prMes: {type: float64, unit: m, description: Pseudorange}
      cpMes: {type: float64, unit: cycles, description: Carrier phase}
      doMes: {type: float32, unit: Hz, description: Doppler shift; positive when approaching}
      gnssId: *constellation
      svId: {width: 8}
      sigId: {width: 8}
      freqId: {width: 8, description: "For GLONASS, the frequency slot plus 7"}
      locktime: {width: 16, unit: ms, description: How long the carrier has been locked}
      cno: {width: 8, unit: dBHz, description: Carrier to noise ratio}
      prStd: {width: 4, description: The deviation of prMes is 0.01 m times 2 to this power}
      prStdevReserved: {width: 4}
      cpStd: {width: 4, description: The deviation of cpMes in steps of 0.004 cycles}
      cpStdevReserved: {width: 4}
      doStd: {width: 4, description: The deviation of doMes is 0.002 Hz times 2 to this power}
      doStdevReserved: {width: 4}
      prValid: {type: bool}
      cpValid: {type: bool}
      halfCyc: {type: bool, description: The half cycle is resolved}
      subHalfCyc: {type: bool, description: Half a cycle was taken from cpMes}
      trkStatReserved: {width: 4}
      reserved1: {width: 8}

streams:
  ubx:
    description: The binary protocol of u-blox receivers. NMEA text between frames is rejected.
    header: ubx_header
    length: {field: length, add: 8}
    footer: ubx_footer
    checksum: {field: ck, algorithm: fletcher8, start: 2}
    # A poll has a message's class and id, and too short a payload for it, so it is an other. What
    # later protocol versions add to a message's end is its rest.
    packets:
      NAV_PVT:
        description: Version 14 ends before headVeh; there headVehValid and validMag are false.
        when: {class: 0x01, id: 0x07, length: [84, {min: 92}]}
        body: nav_pvt
        pad: true
        rest: true
      NAV_SAT:
        when: {class: 0x01, id: 0x35, length: {min: 8}}
        body: nav_sat
        items: nav_sat_satellite
        count: numSvs
        rest: true
      RXM_RAWX:
        when: {class: 0x02, id: 0x15, length: {min: 16}}
        body: rxm_rawx
        items: rxm_rawx_measurement
        count: numMeas
        rest: true
