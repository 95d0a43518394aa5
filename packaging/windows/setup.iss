; build.py defines Application (the frozen folder), Version and Flavour.
#define Window "{app}\forensic-sketch-window.exe"
#define Class "Software\Classes\ForensicSketch.Sketch"

[Setup]
; The flavours share an id, so that installing one replaces the other.
AppId=forensic-sketch
AppName=Forensic Sketch
AppVersion={#Version}+{#Flavour}
VersionInfoVersion={#Version}
DefaultDirName={autopf}\Forensic Sketch
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=commandline dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0.17763
ChangesAssociations=yes
UninstallDisplayIcon={#Window}
WizardStyle=modern
SolidCompression=yes

[Tasks]
Name: desktop; Description: "{cm:CreateDesktopIcon}"; Flags: unchecked

[InstallDelete]
; An earlier version's libraries must not be loaded beside the new ones. No user's file is ever in here.
Type: filesandordirs; Name: "{app}\_internal"; Check: IsUpgrade

[Files]
Source: "{#Application}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Forensic Sketch"; Filename: "{#Window}"; WorkingDir: "%USERPROFILE%"
Name: "{autodesktop}\Forensic Sketch"; Filename: "{#Window}"; WorkingDir: "%USERPROFILE%"; Tasks: desktop

[Registry]
; Offered under "Open with", and never made the default.
Root: HKA; Subkey: "{#Class}"; ValueType: string; ValueData: "Sketch"; Flags: uninsdeletekey
Root: HKA; Subkey: "{#Class}\shell\open"; ValueType: string; ValueName: "FriendlyAppName"; ValueData: "Forensic Sketch"
Root: HKA; Subkey: "{#Class}\shell\open\command"; ValueType: string; ValueData: """{#Window}"" window ""%1"""
Root: HKA; Subkey: "Software\Classes\.jpg\OpenWithProgids"; ValueType: string; ValueName: "ForensicSketch.Sketch"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.jpeg\OpenWithProgids"; ValueType: string; ValueName: "ForensicSketch.Sketch"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.png\OpenWithProgids"; ValueType: string; ValueName: "ForensicSketch.Sketch"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.tif\OpenWithProgids"; ValueType: string; ValueName: "ForensicSketch.Sketch"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.tiff\OpenWithProgids"; ValueType: string; ValueName: "ForensicSketch.Sketch"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.bmp\OpenWithProgids"; ValueType: string; ValueName: "ForensicSketch.Sketch"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.gif\OpenWithProgids"; ValueType: string; ValueName: "ForensicSketch.Sketch"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.webp\OpenWithProgids"; ValueType: string; ValueName: "ForensicSketch.Sketch"; Flags: uninsdeletevalue

[Run]
Filename: "{#Window}"; Description: "{cm:LaunchProgram,Forensic Sketch}"; Flags: postinstall nowait skipifsilent

[Code]
function IsUpgrade: Boolean;
begin
  Result := FileExists(ExpandConstant('{app}\forensic-sketch.exe'));
end;
