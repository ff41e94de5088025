# Material for bench/paraphrases.py. A model wrote and labelled all of it, and nothing is fitted on it.
opposites: [[LightOn, LightOff], [Brighter, Dimmer], [VolUp, VolDown], [PlugOn, PlugOff]]
en:
  # The slots of 100 commands drawn at random from DATA/requests/dev.jsonl, by their line numbers.
  slots: {
    21: {}, 69: {}, 71: {}, 86: {}, 122: {}, 168: {}, 202: {}, 219: {}, 245: {}, 257: {}, 266: {}, 274: {},
    290: {}, 340: {}, 355: {}, 376: {room: hall}, 377: {room: bedroom}, 434: {}, 443: {}, 451: {},
    498: {room: bathroom}, 520: {}, 523: {}, 537: {}, 547: {}, 560: {}, 562: {}, 580: {}, 590: {},
    593: {colour: white}, 655: {}, 662: {room: bedside}, 666: {colour: red}, 702: {}, 715: {}, 718: {},
    767: {room: kitchen}, 773: {}, 819: {}, 822: {}, 829: {room: desk}, 834: {}, 942: {colour: red}, 949: {},
    959: {}, 981: {}, 1001: {}, 1005: {}, 1024: {}, 1068: {}, 1077: {}, 1081: {colour: blue}, 1090: {}, 1127: {},
    1130: {}, 1173: {}, 1263: {}, 1277: {}, 1284: {}, 1290: {room: living room, colour: red}, 1297: {}, 1309: {},
    1326: {}, 1358: {}, 1365: {}, 1376: {room: desk}, 1387: {room: living room, colour: blue}, 1436: {}, 1463: {},
    1469: {}, 1501: {room: living room, colour: blue}, 1527: {}, 1536: {}, 1545: {}, 1563: {}, 1576: {}, 1602: {},
    1618: {room: hall}, 1622: {}, 1628: {}, 1638: {}, 1642: {}, 1669: {}, 1700: {}, 1703: {}, 1722: {}, 1730: {},
    1741: {}, 1743: {}, 1746: {}, 1752: {}, 1766: {colour: blue}, 1795: {}, 1830: {}, 1859: {}, 1892: {},
    1936: {}, 2005: {}, 2018: {}, 2030: {}}
  # Denials, questions and reports about the devices of DATA/requests/grammar.yaml.
  no_orders: >-
    don't turn on the lights; do not switch off the kitchen light; please don't dim the lamp; never turn the volume up;
    don't make coffee; I don't want any coffee; no need to start the vacuum; do not mute the speakers;
    don't change the lights to red; you shouldn't turn off the plug; let's not turn the lights off;
    I'd rather you didn't brighten the bedroom; no coffee today; stop turning the volume down; don't you dare start the roomba;
    the lights mustn't go off; I never asked you to turn on the socket; there's no need to make it louder;
    leave the lights alone; don't set the volume to fifty; please do not make the room darker; not the bathroom lights;
    I said don't switch on the smart plug; never mute the sound; avoid turning on the hall light; don't lower the volume;
    under no circumstances start the vacuum cleaner; I do not want blue lights; skip the coffee this morning;
    hold off on the vacuuming; don't bother with the lights; nobody wants the volume up; I won't need coffee; don't speak louder;
    is the kitchen light on; are the lights off; did you turn off the lights; is the coffee ready; what is the volume;
    how loud is the speaker; is the vacuum running; is the plug on; what colour are the lights; who turned on the lights;
    why is the volume so low; are the speakers muted; has the roomba started; did I leave the bedroom light on;
    when did the vacuum start; can you tell me if the socket is off; I wonder whether the lamp is on; which lights are on;
    how bright are the lights; was the coffee made; check if the hall light is off; do you know if the plug is switched on;
    is there any coffee left; have you dimmed the lights; what's the volume set to; are the living room lights blue;
    where is the robot vacuum; is the sound off; the lights are on, right; any lights still on; tell me the volume level;
    does the smart socket have power; hey olly is the desk lamp off;
    I turned off the lights; she switched on the kitchen light; we dimmed the lights last night; I made coffee this morning;
    he turned the volume up; the vacuum started an hour ago; the lights went out; someone muted the speakers;
    I already turned on the plug; they changed the lights to green; the coffee was good; my son lowered the volume;
    the bedroom light was on all night; I had a cup of coffee; the roomba cleaned the floor yesterday; I've switched off the socket;
    you turned the lamp off; the lights came on by themselves; dad made some coffee; the volume went down;
    I just brightened the lights; Anna turned the lights off; the plug has been on since Monday; we ran the vacuum earlier;
    I set the volume to thirty; the lights are off; the kitchen light is on; the speaker got louder; I left the lights on;
    the lamp turned red; mum started the vacuum; I drank my coffee; the sound was muted
de:
  grammar:
    language: de
    skip_words: [bitte, kannst du, könntest du, mal, jetzt, hey]
    expansion_rules:
      licht: "[das|die] (Licht|Lampe|Lichter) [(im|in der) {room}]"
      dose: "[die] [smarte] Steckdose"
    lists:
      room: {values: [Küche, Schlafzimmer, Bad, Wohnzimmer, Flur, Büro]}
      colour: {values: [rot, grün, blau, gelb, rosa, lila, orange, weiß]}
    intents:
      LightOn: {data: [{sentences: ["(schalte|mach) <licht> (an|ein)", "<licht> (an|einschalten)"]}]}
      LightOff: {data: [{sentences: ["(schalte|mach) <licht> aus", "<licht> (aus|ausschalten)"]}]}
      Brighter: {data: [{sentences: ["[mach] <licht> heller", "erhöhe die Helligkeit"]}]}
      Dimmer: {data: [{sentences: ["[mach] <licht> dunkler", "dimme <licht>", "verringere die Helligkeit"]}]}
      Colour: {data: [{sentences: ["(stelle|mach|schalte) <licht> [auf] {colour}"]}]}
      VolUp: {data: [{sentences: ["erhöhe die Lautstärke", "(mach|sprich) lauter"]}]}
      VolDown: {data: [{sentences: ["verringere die Lautstärke", "(mach|sprich) leiser"]}]}
      SetVol: {data: [{sentences: ["(stelle|setze) die Lautstärke auf {0..100:level} [Prozent]"]}]}
      Mute: {data: [{sentences: ["schalte (den Ton|den Lautsprecher) stumm", "Ton aus"]}]}
      Coffee: {data: [{sentences: ["(mach|koch) [mir] [einen] Kaffee", "ich möchte [einen] Kaffee"]}]}
      Vacuum: {data: [{sentences: ["starte den (Staubsauger|Saugroboter)"]}]}
      PlugOn: {data: [{sentences: ["schalte <dose> (an|ein)"]}]}
      PlugOff: {data: [{sentences: ["schalte <dose> aus"]}]}
  # After a request, its slots.
  requests:
    LightOn: >-
      mach bitte das Licht an; ich brauche Licht; knips die Lampe an; Beleuchtung einschalten; kannst du das Licht anmachen;
      im Flur bitte Licht an = room Flur; ich hätte gern Licht in der Küche = room Küche; alle Lampen an; Küchenlicht an = room Küche;
      aktiviere die Beleuchtung im Bad = room Bad
    LightOff: >-
      Licht aus; lösch das Licht; mach alle Lampen aus; Beleuchtung abschalten; kannst du das Licht ausmachen; knips die Lampe aus;
      im Schlafzimmer das Licht aus = room Schlafzimmer; ich gehe schlafen, Licht aus; Wohnzimmerlampe aus = room Wohnzimmer;
      deaktiviere die Beleuchtung im Büro = room Büro
    Brighter: >-
      mach es etwas heller; mehr Licht bitte; es ist zu dunkel hier; dreh das Licht hoch; ich hätte es gern heller;
      Helligkeit rauf; im Büro bitte heller = room Büro; die Lampe soll stärker leuchten
    Dimmer: >-
      mach es etwas dunkler; weniger Licht bitte; es ist zu hell hier; dreh das Licht runter; Licht dimmen; das Licht blendet;
      im Wohnzimmer etwas abdunkeln = room Wohnzimmer; Helligkeit reduzieren
    Colour: >-
      Licht auf rot = colour rot; ich möchte blaues Licht = colour blau; ändere die Lichtfarbe zu grün = colour grün;
      färbe die Lampe gelb = colour gelb; wechsle die Farbe des Lichts; die Lampen im Bad sollen lila leuchten = room Bad colour lila;
      Beleuchtung in orange bitte = colour orange; mach das Licht rosa = colour rosa
    VolUp: >-
      lauter; dreh die Lautstärke hoch; das ist zu leise; etwas lauter bitte; Lautstärke erhöhen; dreh den Ton auf;
      rede bitte lauter; stell die Musik lauter
    VolDown: >-
      leiser; dreh die Lautstärke runter; das ist zu laut; ein bisschen leiser bitte; Lautstärke senken; nicht so laut;
      rede etwas leiser; stell die Musik leiser
    SetVol: >-
      Lautstärke fünfzig = level 50; Lautstärke auf 30 Prozent = level 30; mach die Lautstärke auf zwanzig = level 20;
      ändere die Lautstärke auf 70 = level 70; ich will Lautstärke zehn = level 10; regle den Ton auf 40 Prozent = level 40;
      stelle die Lautstärke auf 15 = level 15
    Mute: >-
      stummschalten; mach den Ton aus; sei still; Lautsprecher stumm; Ton abschalten; bitte auf lautlos stellen; Ruhe bitte
    Coffee: >-
      ich brauche einen Kaffee; Kaffee bitte; wirf die Kaffeemaschine an; bereite mir eine Tasse Kaffee zu; Zeit für Kaffee;
      setz Kaffee auf; ich hätte gern einen Espresso; koch Kaffee
    Vacuum: >-
      bitte staubsaugen; lass den Saugroboter fahren; Staubsauger an; saug den Boden; schick den Roboter zum Saugen los;
      schalte den Staubsauger ein
    PlugOn: >-
      Steckdose an; mach die Steckdose an; aktiviere die smarte Steckdose; gib Strom auf die Steckdose; Zwischenstecker einschalten;
      schalte die Steckdose ein
    PlugOff: >-
      Steckdose aus; mach die Steckdose aus; deaktiviere die smarte Steckdose; nimm den Strom von der Steckdose;
      Zwischenstecker ausschalten; die Steckdose bitte abschalten
  others: >-
    wie spät ist es; wie wird das Wetter morgen; stell einen Wecker auf sieben Uhr; spiel etwas Jazz; erzähl mir einen Witz;
    lies meine E-Mails vor; ruf ein Taxi; setz Milch auf die Einkaufsliste; was steht heute im Kalender; nächstes Lied;
    spiel die Nachrichten ab; schreib eine Nachricht an Peter; erinnere mich an den Zahnarzt; lösche den Wecker;
    bestell eine Pizza; such ein Rezept für Pfannkuchen; wer ist Bundeskanzler; buche ein Zugticket nach Berlin;
    mach das Radio an; spiel meinen Podcast weiter; öffne meine Liste; lösche den Termin am Freitag; guten Morgen;
    rechne zwölf mal sieben; übersetze Haus ins Englische; zeig mir den Weg zum Bahnhof; starte ein Spiel; ruf Mama an;
    poste das auf Twitter; ich mag dieses Lied; speichere den Song; wiederhole den Titel; lies mir ein Hörbuch vor;
    trag ein Treffen mit Anna ein; brauche ich einen Schirm; sag mir den Dollarkurs; finde ein Restaurant in der Nähe;
    erstelle eine neue Liste; antworte auf die letzte Mail; zeig mir die Schlagzeilen; spiel Musik von Beethoven;
    stell einen Timer; weck mich morgen früh; sag alle Termine ab; definiere das Wort Demokratie; gute Nacht; danke schön;
    ich habe Hunger; lass uns Schach spielen; zufällige Wiedergabe; füge einen Kontakt hinzu; zeig mir den Verkehr;
    empfiehl mir einen Film; bestell Sushi zum Abendessen; streich Brot von der Liste; such einen Radiosender;
    schick meinem Chef eine E-Mail; nenn mir die Hauptstadt von Peru; erzähl mir etwas über den Mond; mir ist langweilig;
    plane ein Mittagessen für Montag; zeig meine Erinnerungen; gib mir die Fußballergebnisse; spiel meine Lieblingslieder;
    beschwer dich bei der Bahn; reserviere einen Tisch; lies die Einkaufsliste vor; sag mir das Datum; verschiebe das Meeting;
    ich möchte Rockmusik hören; mach weiter mit dem Hörspiel; prüfe meinen Posteingang; zeig mir die Aktienkurse;
    gib mir einen Tipp fürs Wochenende; rechne Euro in Pfund um; hilf mir beim Kochen; wirf eine Münze; sing mir ein Lied;
    such Veranstaltungen in Hamburg; leere meinen Kalender; starte die Navigation; spiel die nächste Folge; sag mir die Uhrzeit in Tokio;
    notiere eine Idee; ich möchte ein Taxi zum Flughafen; bewerte dieses Lied mit fünf Sternen; zeig mir Fotos vom Urlaub;
    informiere mich über die Wahl; buchstabiere Rhythmus; schalte den Wecker aus; mach einen Termin beim Friseur;
    ich brauche ein Rezept für Suppe; öffne Facebook; sende meinen Standort; zähle bis zehn; erkläre mir die Schwerkraft;
    finde den günstigsten Flug; leg eine Playlist an; sag mir Bescheid wenn es regnet; bis später
  no_orders: >-
    mach das Licht nicht an; schalte die Lampe nicht aus; bitte nicht dimmen; keinen Kaffee bitte; ich will keinen Kaffee;
    starte den Staubsauger nicht; nicht lauter machen; auf keinen Fall die Steckdose ausschalten; niemals den Ton stummschalten;
    mach das Licht nicht rot; lass das Licht in Ruhe; du sollst nicht saugen; kein Licht im Bad; stell die Lautstärke nicht auf fünfzig;
    nie wieder so laut; hör auf das Licht zu dimmen; die Steckdose nicht einschalten; nicht heller; ich brauche kein Licht;
    heute ohne Kaffee; mach es nicht dunkler; sprich nicht leiser; vergiss den Kaffee; das Licht im Flur nicht ausmachen;
    niemand will blaues Licht; bloß nicht den Saugroboter starten; schalte den Ton nicht aus; nein kein Licht;
    verringere die Helligkeit nicht; erhöhe auf keinen Fall die Lautstärke; lass das mit dem Staubsauger; koch keinen Kaffee;
    die Lampe darf nicht ausgehen; ich möchte nicht dass du das Licht einschaltest;
    ist das Licht an; sind die Lampen aus; hast du das Licht ausgemacht; ist der Kaffee fertig; wie laut ist es; läuft der Staubsauger;
    ist die Steckdose an; welche Farbe hat das Licht; wer hat das Licht angemacht; warum ist es so leise; ist der Ton aus;
    brennt im Bad noch Licht; wann hat der Saugroboter gesaugt; weißt du ob die Steckdose aus ist; welche Lampen sind an;
    wie hell ist das Licht; gibt es noch Kaffee; wo ist der Staubsauger; auf was steht die Lautstärke; habe ich das Licht angelassen;
    prüfe ob das Licht aus ist; war die Lampe an; ist das Licht in der Küche blau; hat die Steckdose Strom; leuchtet die Lampe noch;
    sag mal ist das Licht aus; das Licht ist aus, oder; wurde der Kaffee gekocht; ist der Lautsprecher stumm; wie hoch ist die Lautstärke;
    saugt der Roboter gerade; noch irgendwo Licht an; sind die Lichter gedimmt;
    ich habe das Licht ausgemacht; sie hat die Lampe eingeschaltet; wir haben gestern das Licht gedimmt; ich habe Kaffee gekocht;
    er hat lauter gemacht; der Staubsauger lief vorhin; das Licht ging aus; jemand hat den Ton ausgeschaltet;
    ich habe die Steckdose schon eingeschaltet; der Kaffee war gut; mein Sohn hat die Lautstärke verringert; das Licht war die ganze Nacht an;
    ich hatte einen Kaffee; der Roboter hat gesaugt; du hast das Licht angemacht; die Lampe wurde rot; Papa kochte Kaffee;
    es wurde leiser; Anna machte das Licht aus; die Steckdose ist aus; das Licht ist an; ich habe die Lautstärke auf dreißig gestellt;
    die Musik wurde lauter; Mama hat den Staubsauger gestartet; ich trank meinen Kaffee; der Ton war stumm; er schaltete die Steckdose ein;
    die Lichter gingen an; wir hatten blaues Licht; ich habe es heller gemacht; das Licht ist ausgegangen; sie drehte die Lautstärke hoch;
    die Lampe brannte den ganzen Tag
